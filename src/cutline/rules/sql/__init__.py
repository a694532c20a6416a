"""The verb `assign`, said in SQL. Importing a module of this package imports SQLGlot."""
