"""The store on PostgreSQL, and what only a cluster keeps. It needs the extra `cluster`."""
