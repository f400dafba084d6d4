from basinwise.strategies.simple import OnePlusOne as ES
