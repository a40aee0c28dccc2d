# The motion encoder's output for one step. Per-hand fields are right, then left.

Step step
float32[] features  # (2, features), row by row
bool[2] present
bool[2] stirred     # whether the hand moved at all
string[2] verbs
