"""`predict`: labelling new rows."""
