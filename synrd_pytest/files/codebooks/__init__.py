"""What a codebook declares about a table's columns. No module here looks at the rows.

`reading` picks the format, and each format's module gives `Description`s of `entries`.
"""
