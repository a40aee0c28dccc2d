# All that is known at one step: the motion, and an entry for each hand that the policy chose to look at.

MotionFeatures motion
ObjectFeatures[] looks
