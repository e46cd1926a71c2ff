"""The computation of measures; docs/measures.md describes the method."""
