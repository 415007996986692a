"""Times every feature through every interface, on one store and on one ten times as large."""
