"""Pages: their names, versions and the links that their text makes."""
