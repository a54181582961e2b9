"""Planning: the rows or the budget that findings need, and the report of that."""
