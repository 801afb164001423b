"""The daemon and the worker of a cluster. Only they load this. It needs the extra `cluster`."""
