# The player has sent everything up to this mark. It comes back as RecurrentState.step.mark.
# Per-hand fields are right, then left. Stamps are nanoseconds of sensor time.

int64 NONE=-1

uint64 mark
int64[2] last_sample  # the newest IMU sample since the mark before, or NONE
int64[2] last_frame   # the newest frame so far, or NONE
bool flowing          # false in a gap of the recording
bool finished         # the recording ends here
