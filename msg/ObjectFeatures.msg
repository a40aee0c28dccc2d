# The object encoder's output for one hand at one step.

string hand
float32[] features  # empty if there was no usable frame in time
uint16 frames       # those that went through the CNN for the first time
string name         # the object recognised, or empty
