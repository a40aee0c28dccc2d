# Heads every message between the nodes.

uint64 epoch
uint64 number
int64 stamp         # nanoseconds of sensor time
string model_hash

int64 closed        # when motion_features closed the step, in nanoseconds of its computer's time
int64 clock_lag     # that time less the sensor time, by which cameras with other clocks are corrected

# Only while the player paces the graph:
uint64 mark         # the newest Playback.mark that is dealt with once this message is; otherwise 0
bool pulse          # this repeats the last step, to say that the graph is alive and to pass `mark` on
int64[2] last_frame # Playback.last_frame
