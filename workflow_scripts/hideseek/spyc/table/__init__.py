"""The best recipe's model of a table: it finds the geometry, then pools several learners."""
