"""What a curve is: piecewise polynomial, formula, callable or table."""
