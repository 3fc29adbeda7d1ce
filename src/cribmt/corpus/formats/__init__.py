"""The kinds of file that hold segments: each is read here, and PO and XLIFF files are filled in."""
