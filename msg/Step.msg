# Heads every message between the nodes.

uint64 epoch
uint64 number
int64 stamp          # nanoseconds of sensor time
string model_hash
int64 taken          # when the step's last sample was sent, in nanoseconds of motion_features' computer's time

# Set while the player paces the graph, which lifts the deadlines.
bool replay
uint64 mark          # the Playback.mark that is dealt with once this message is, or 0
bool pulse           # no new step: this repeats the last one, to pass `mark` on and show that the graph is alive
bool flowing         # Playback.flowing
int64[2] last_frame  # Playback.last_frame
