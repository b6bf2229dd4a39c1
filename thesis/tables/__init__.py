"""The reader of users' files. `reader.read_table` is one whole reading, and is the place to start.

request, roles, names   what the user says of a file, and which columns that means
contents                one file, from its bytes to typed columns, through the three folders below
formats/                each format as rows of text, or as a typed frame
layout/                 where the header and the body lie among those rows
values/                 what each column holds, and its record, a `thesis.common.schema.ColumnType`
labels, keys            a second file that holds the target, joined by the samples' identifiers
summary, account        which columns are no features, and how each was read
errors                  refusals, and the limits on a file's size
"""
