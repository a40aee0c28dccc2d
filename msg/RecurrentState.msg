# The LSTM's state after a step, which the policy reads at the next one.

Step step
float32[] values
