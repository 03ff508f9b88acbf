"""Reading files as people really save them, and writing without ever leaving half a file."""
