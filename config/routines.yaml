# The default model's routines: the 34 intentions of Wu et al. (2017), over their objects.
# Copy this file, make it your wearer's, and run `wrist-intention teach`. docs/teaching.md has the format.
charge the phone:
  - any_order: [take: mobile phone, take: phone charger]
  - plug in: phone charger
talk on the phone:
  - take: mobile phone
  - answer: mobile phone
  - optional: [carry: mobile phone]
use the phone:
  - take: mobile phone
  - one_of: [hold: mobile phone, type: mobile phone]
use a tablet:
  - take: tablet computer
  - one_of: [hold: tablet computer, type: tablet computer]
fetch water:
  - one_of: [take: mug, take: bottle]
  - walk
  - one_of: [press: water dispenser, turn on: water tap]
drink water:
  - one_of:
      - [take: mug, drink: mug]
      - [take: bottle, open: bottle, drink: bottle]
have a drink:
  - optional: [open: fridge]
  - take: drink carton
  - drink: drink carton
pour a drink:
  - optional: [open: fridge]
  - any_order: [take: drink carton, take: mug]
  - pour: drink carton
make an instant drink:
  - any_order: [take: mug, take: sachet]
  - tear: sachet
  - optional: [walk, press: water dispenser]
  - optional: [stir: spoon]
make coffee:
  - take: mug
  - optional: [walk]
  - press: coffee machine
use the laptop:
  - open: laptop computer
  - one_of: [type: laptop keyboard, type: laptop computer]
use the computer:
  - any_order: [take: computer mouse, type: keyboard]
play a PC game:
  - optional:
      - one_of: [take: computer mouse, type: keyboard]
  - take: game controller
  - play: game controller
listen to music on the PC:
  - any_order:
      - one_of: [take: computer mouse, open: laptop computer]
      - take: headphones
  - put on: headphones
listen to music on the phone:
  - any_order: [take: mobile phone, take: headphones]
  - put on: headphones
ride a scooter:
  - any_order: [take: keys, take: helmet]
  - optional: [put on: helmet]
  - walk
go to exercise:
  - any_order:
      - take: racket
      - one_of: [take: bottle, take: towel, take: backpack]
  - optional: [put on: shoes]
take the trash out:
  - take: garbage bag
  - carry: garbage bag
  - optional: [turn: doorknob]
put on shoes:
  - take: socks
  - put on: socks
  - put on: shoes
enter the room:
  - walk
  - take: keys
  - turn: doorknob
take a shower:
  - any_order: [take: towel, take: clothes]
  - optional: [take: washbowl]
  - walk
watch TV:
  - take: remote control
  - press: remote control
  - hold: remote control
turn on the air conditioner:
  - take: remote control
  - press: remote control
take out money:
  - take: wallet
  - optional: [open: wallet]
  - take: banknote
take off glasses:
  - take off: glasses
  - put down: glasses
eat:
  - take: bowl
  - one_of:
      - [take: spoon, eat: spoon]
      - [take: chopsticks, eat: chopsticks]
fold clothes:
  - take: clothes
  - fold: clothes
do laundry:
  - any_order: [take: laundry basket, take: detergent]
  - walk
  - open: washing machine
clean:
  - one_of:
      - [take: broom, sweep: broom]
      - [take: mop, wipe: mop]
write:
  - optional: [turn on: desk lamp]
  - optional: [open: pencil case]
  - any_order: [take: notebook, take: pen]
  - write: pen
read:
  - optional: [turn on: desk lamp]
  - optional: [put on: glasses]
  - open: book
  - read: book
brush teeth:
  - any_order: [take: toothbrush, take: toothpaste]
  - optional: [turn on: water tap]
  - brush: toothbrush
comb hair:
  - optional: [use: hair dryer]
  - take: comb
  - use: comb
go outside:
  - any_order:
      - take: keys
      - one_of: [take: wallet, take: backpack]
  - put on: shoes
  - turn: doorknob
