"""Problems such as users bring, with target ladders that owe nothing to basinwise."""
