"""What every layer uses: errors, names, wording, the table and its batches."""
