PRAGMA application_id = 1651734377;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('direction','"maximize"');
INSERT INTO "settings" VALUES('seed','7');
INSERT INTO "settings" VALUES('strategy','"auto"');
INSERT INTO "settings" VALUES('noisy','false');
INSERT INTO "settings" VALUES('budget','null');
INSERT INTO "settings" VALUES('start','[]');
INSERT INTO "settings" VALUES('objective','{}');
INSERT INTO "settings" VALUES('notes','{}');
INSERT INTO "settings" VALUES('message','""');
INSERT INTO "settings" VALUES('space','2');
CREATE TABLE spaces (id INTEGER PRIMARY KEY, description TEXT NOT NULL UNIQUE);
INSERT INTO "spaces" VALUES(1,'{"constraints": ["c < 900"], "functions": 0, "lone": false, "variables": [{"kind": "Choice", "name": "kernel", "options": ["''rbf''", "''poly''", "None"], "ordered": false}, {"high": 5.0, "kind": "Int", "low": 2.0, "name": "degree", "when": {"kernel": [1.0]}}, {"high": 10.0, "kind": "Float", "log": true, "low": 0.001, "name": "c"}, {"kind": "Bool", "name": "use", "shape": [2]}]}');
INSERT INTO "spaces" VALUES(2,'{"constraints": ["c < 900"], "functions": 0, "lone": false, "variables": [{"kind": "Choice", "name": "kernel", "options": ["''rbf''", "''poly''", "None"], "ordered": false}, {"high": 5.0, "kind": "Int", "low": 2.0, "name": "degree", "when": {"kernel": [1.0]}}, {"high": 1000.0, "kind": "Float", "log": true, "low": 0.001, "name": "c"}, {"kind": "Bool", "name": "use", "shape": [2]}]}');
CREATE TABLE trials (
        id INTEGER PRIMARY KEY, space INTEGER NOT NULL REFERENCES spaces, numbers BLOB NOT NULL,
        origin TEXT NOT NULL, asked INTEGER NOT NULL, budget INTEGER, fresh INTEGER NOT NULL,
        finished INTEGER, value REAL, error TEXT, seconds REAL, constraints TEXT
    );
INSERT INTO "trials" VALUES(0,1,X'000000000000F03F0000000000000840000000000000E03F000000000000F03F0000000000000000','added',0,NULL,0,1,2.5,NULL,1.25,NULL);
INSERT INTO "trials" VALUES(1,1,X'00000000000000400000000000001040000000000000004000000000000000000000000000000000','added',2,NULL,0,3,9.0,NULL,NULL,'[0.5]');
INSERT INTO "trials" VALUES(2,2,X'000000000000F03F0000000000000040E40A3475D7D23E40000000000000F03F0000000000000000','planned',4,NULL,1,6,NULL,'out of memory',NULL,NULL);
INSERT INTO "trials" VALUES(3,2,X'00000000000000000000000000001040F5A464F1107FC53F0000000000000000000000000000F03F','planned',4,NULL,1,5,1.0,NULL,NULL,NULL);
INSERT INTO "trials" VALUES(4,2,X'00000000000000400000000000001040223A9B439A57F33F000000000000F03F0000000000000000','planned',4,NULL,1,NULL,NULL,NULL,NULL,NULL);
COMMIT;
