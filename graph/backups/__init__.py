"""The whole store as one file, read and written with the database owner's rights."""
