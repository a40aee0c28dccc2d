# What the image-text model chooses among. After a change, run scripts/embed_vocabulary.py.
# Scenes are what a wrist camera shows while the hand holds nothing.
scenes: [
  empty hand, palm of a hand, fingers, arm, sleeve, person, face, legs, lap, room, office, kitchen, bathroom, bedroom,
  living room, hallway, laboratory, workshop, garage, staircase, street, garden, sky, ceiling, ceiling light, wall,
  corner of a room, floor, carpet, tiled floor, window, table top, cluttered desk, kitchen counter, messy room,
  room with furniture, blurry room, blurry office, blurry picture, dark picture, blank surface, shadow,
]
objects: [
  # electronics
  mobile phone, desk telephone, tablet computer, laptop computer, desktop computer, computer monitor, keyboard,
  computer mouse, printer, projector, loudspeaker, headphones, earbuds, microphone, camera, television, remote control,
  game controller, joystick, phone charger, cable, power strip, power socket, light switch, battery, usb stick, radio,
  alarm clock, wristwatch, calculator, flashlight, desk lamp, light bulb, electric fan, air conditioner, heater,
  thermostat, e-reader,
  # paper and desk
  pen, pencil, marker, crayon, pencil case, eraser, ruler, scissors, stapler, hole punch, tape dispenser, roll of tape,
  glue, paper clip, sticky notes, notebook, book, magazine, newspaper, sheet of paper, envelope, ring binder, folder,
  clipboard, letter tray, calendar, map, photograph, whiteboard, magnifying glass, cardboard box,
  # kitchen
  mug, drinking glass, wine glass, paper cup, bottle, thermos flask, drink can, drink carton, jug, teapot, kettle,
  coffee machine, water dispenser, tea bag, sachet, jar, tin can, bowl, plate, tray, spoon, fork, knife, chopsticks,
  drinking straw, ladle, spatula, whisk, peeler, grater, can opener, corkscrew, cutting board, frying pan, cooking pot,
  colander, rolling pin, oven glove, lunch box, salt shaker, toaster, microwave oven, oven, stove, fridge, dishwasher,
  blender, rice cooker, kitchen scale, sink, water tap, sponge, napkin, paper towel roll,
  # food
  apple, banana, orange, grapes, lemon, tomato, carrot, potato, onion, salad, bread, sandwich, egg, cheese, butter,
  yogurt, cereal box, biscuit, cake, chocolate bar, bag of crisps, pizza, pasta, rice, soup, meat,
  # care and health
  toothbrush, toothpaste, dental floss, dentures, soap, soap dispenser, shampoo, towel, washbowl, toilet, toilet paper,
  tissue box, shower head, bathtub, mirror, comb, hairbrush, hair dryer, razor, electric shaver, deodorant, perfume,
  lipstick, tube of cream, nail clippers, pill bottle, pill organizer, blister pack of pills, inhaler, syringe,
  thermometer, blood pressure monitor, bandage, face mask, hearing aid, glasses, sunglasses, glasses case,
  walking cane, crutch, walking frame, wheelchair, handrail,
  # worn and carried
  shirt, sweater, jacket, trousers, folded clothes, socks, shoes, boots, slippers, hat, scarf, gloves, belt, necktie,
  necklace, clothes hanger, backpack, handbag, shopping bag, suitcase, umbrella, wallet, banknote, coins, credit card,
  keys, padlock, passport, helmet,
  # housework
  broom, mop, dustpan, bucket, vacuum cleaner, spray bottle, cleaning cloth, scrubbing brush, detergent,
  laundry basket, washing machine, clothes iron, ironing board, clothes peg, trash can, garbage bag, watering can,
  potted plant, flowers, vase, candle, lighter, matches, sewing machine, spool of thread, ball of yarn, pet bowl,
  dog leash, dog, cat,
  # furniture
  chair, office chair, stool, sofa, bed, pillow, blanket, bookcase, filing cabinet, drawer, cupboard, wardrobe,
  door handle, doorknob, curtain, picture frame, wall clock, basket, mailbox, elevator button,
  # tools and leisure
  hammer, screwdriver, pliers, wrench, power drill, saw, tape measure, paintbrush, screws, toolbox, ladder, shovel,
  rope, bicycle, scooter, steering wheel, stroller, shopping cart, ball, racket, dumbbell, yoga mat, guitar, piano,
  playing cards, jigsaw puzzle, chess board, dice, teddy bear, toy blocks, baby bottle,
]
