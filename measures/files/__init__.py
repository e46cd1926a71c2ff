"""Users' tables in, results out."""
