# What the wearer is about to do, as of one step: half a second of sensor time.

uint8 NO_DATA=0       # the sensors or an upstream node are silent, or the wearer has paused
uint8 IDLE=1          # nothing is under way
uint8 ANTICIPATING=2  # something is under way: prepare, but do not act
uint8 COMMITTED=3     # sure enough to start a slow action that can be cancelled

uint8 NOT_ENDED=0
uint8 COMPLETED=1     # the wearer has done it: carry on
uint8 WITHDRAWN=2     # the guess no longer holds: cancel
uint8 REJECTED=3      # the wearer said no: cancel
uint8 PAUSED=4        # cancel
uint8 DATA_LOST=5     # cancel

# The stamp of the step, in sensor time. While steps are overdue, it is that of the first one missing.
std_msgs/Header header
uint8 state

# The best guess, also when idle; empty without data.
string intention
# The probability that `intention` is under way.
float32 confidence
# All of the model's intentions, and their probabilities given that one of them is under way.
string[] labels
float32[] probabilities
# Until `intention` is reached; NaN when idle, or if the model does not say.
float32 seconds_to_go

# The commitment that holds, or that this message ends; 0 and empty if there is none.
# Ids are not used again, even after a restart.
uint64 commitment_id
string commitment_intention
# Why the commitment ended. It is set in one message only.
uint8 ending

# Camera frames that went through any CNN in this step, each counted once.
uint16 frames
# The hands whose cameras were used in this step. A look at a view that is not new costs no frame.
string[] looked
# What was lately seen at each hand, and the motion of each: right, then left; empty if unknown.
string[2] objects
string[2] verbs
# The object that the wearer is likely to need next, or empty.
string next_object

# Sensors that the model would use and that gave nothing, such as "left camera".
string[] missing
bool paused

# An epoch is an unbroken run of data. Its steps are numbered from 0.
uint64 epoch
uint64 step
string model_hash
