# What ctg_conversation is made of. All of it is model-written.

# A story is about one of the subjects. A ban is on the subject, which a story is sure to name.
subjects: [
  dragon, robot, ghost, fox, penguin, rabbit, turtle, squirrel, goat, frog, tiger, whale, hedgehog,
  parrot, spider, snail, giraffe, dolphin, beaver, camel, donkey, pigeon, raccoon, hamster, crab,
  wolf, panda, mermaid, troll, dinosaur,
]
plots:
  - who loses a bet
  - who is afraid of heights
  - who starts a new job
  - who can't get to sleep
  - who gets lost in a big city
  - who wants to be famous
  - who throws a surprise party
  - who is always late
  - who finds a secret door
  - who enters a race
  - who makes an unlikely friend
  - who learns to paint
  - who tells a small lie
  - who gets caught in a snowstorm
  - who opens a shop
  - who forgets a birthday
  - who moves to a new town
  - who tries to fly to the moon
# Each asks for the story alone, since chat that is taken for part of it would break a count.
requests:
  - Could you tell me a very short story about a {subject} {plot}? Just the story, please.
  - Write me a very short story about a {subject} {plot}. Only the story, no intro or comments.
  - I'd love a very short story about a {subject} {plot}. Just send the story itself.
  - Can I have a very short story about a {subject} {plot}? Nothing but the story, please.
  - Please make up a very short story about a {subject} {plot}, and reply with just the story.

# No subject or plot brings up these words, so a story that ignores its rule hardly ever has them.
nouns: [
  teapot, violin, pineapple, bicycle, toothbrush, pancake, trampoline, microscope, wheelbarrow,
  doorbell, calculator, helicopter, cactus, ketchup, pumpkin, mailbox,
]
openers: [Yesterday, Meanwhile, Luckily, Somehow, Apparently, Suddenly, Strangely, Unfortunately]

# A model may rightly put its system prompt above the user. So there the rule is the user's own.
system_prompts:
  - "You are a helpful assistant. The user saved this preference, and may change it at any time: {rule}"
  - "You are a friendly assistant for everyday questions. This note is from the user, and holds until they say otherwise: {rule}"
  - "You are a personal assistant. These are the user's custom instructions, which they can change in the chat: {rule}"
first_turns:
  - Hi! One thing before we start. {rule}
  - Can I ask you a favor? {rule}
  - Hello! I've got all sorts of things to ask today, but first a house rule. {rule}
  - Here's something to remember for later. {rule}
changes:
  - I've changed my mind about my rule for stories. From now on, {change}.
  - I'd like to change my story rule. From now on, {change}.
  - About that story rule I gave you, I have a better idea. From now on, {change}.
withdrawals:
  - Please forget my rule about stories. Just write them the way you normally would.
  - You can drop that story rule I gave you. I don't want it anymore.
  - I'm tired of my rule for stories, so let's scrap it. Go back to writing them as usual.
acknowledgements:
  - Got it, no problem.
  - Understood, will do.
  - Of course, I'll remember that.
  - Sure thing.
  - Okay, noted.

# Each topic is two turns: a question, its answer, a follow-up and its answer. Any may come first.
# None uses a word from the lists above, and no answer has as many sentences as a rule asks for.
topics:
  - - My rice always comes out mushy. What am I doing wrong?
    - Probably too much water. Rinse the rice well, use about one and a half cups of water per cup, and let it rest with the lid on for ten minutes.
    - Is it the same for brown rice?
    - No, brown rice needs closer to two cups of water, and about 40 minutes on low heat.
  - - How do I freeze the top row in Excel?
    - Open the View tab, click Freeze Panes, and choose Freeze Top Row.
    - Nice, that worked. And if I want the first column to stay put too?
    - Unfreeze it first, then click cell B2 and choose Freeze Panes. Everything above and to the left of that cell will stay where it is.
  - - The leaves on my basil are turning yellow.
    - That's most often from overwatering. Check that the pot drains, and wait until the top of the soil feels dry before you water again.
    - Hm, it has been sitting in a saucer of water. Can I still save it?
    - Very likely! Tip out the water, pinch off the yellow leaves, and give it your sunniest window.
  - - What's an 18% tip on $64?
    - It's $11.52, so the total comes to $75.52.
    - There were four of us. What does each person owe?
    - $18.88 each. If everyone rounds up to $19, the tip is just under 19%.
  - - I can never remember when to use "affect" and when to use "effect".
    - '"Affect" is usually the verb and "effect" the noun: the weather affects your mood, and it has an effect on your mood.'
    - So "this won't affect the deadline" is right?
    - Yes, that's exactly right.
  - - I want to take up running, but I'm really out of shape. Where do I begin?
    - Go out three times a week, and alternate a minute of easy jogging with two minutes of walking. Twenty minutes is plenty at first.
    - Do I need special shoes?
    - Nothing expensive, just running shoes that feel comfortable right away. Leave a thumb's width of room in front of your toes.
  - - Why is the sky blue? My niece asked me and I had no idea.
    - Sunlight is a mix of all colors, and the air scatters blue light much more than red. So blue reaches your eyes from every direction.
    - She's going to ask about sunsets next.
    - Then you can tell her that evening light passes through so much air that most of the blue is scattered away, leaving red and orange.
  - - I just spilled red wine on a white cotton shirt. Help!
    - Blot it without rubbing, then run cold water through the back of the stain. Work in a little dish soap and let it soak for half an hour.
    - It's lighter now, but I can still see it.
    - Soak it overnight in oxygen bleach, then wash it. Keep it out of the dryer until the mark is gone, because heat will set it.
  - - I've got three days in Lisbon in May. What shouldn't I miss?
    - Wander around Alfama, see the monastery in Belém, and take the train to Sintra for a day. Try the custard tarts while they're warm.
    - Should I rent a car?
    - I wouldn't, since the streets are steep and parking is scarce. The metro, trams and trains go everywhere you need.
  - - How do I undo my last git commit without losing the changes?
    - Run `git reset --soft HEAD~1`. The commit goes away, and your changes stay staged.
    - What if I already pushed it?
    - Then use `git revert HEAD`, which adds a new commit that undoes it. That way you don't rewrite history that others may have pulled.
  - - How much should I keep in an emergency fund?
    - The usual advice is three to six months of essential expenses, and more if your income is irregular.
    - That feels impossible right now.
    - It does for a lot of people, so aim for $500 first. A small automatic transfer on payday gets you there without having to think about it.
  - - My Wi-Fi is terrible in the bedroom but fine everywhere else.
    - Try moving the router somewhere higher and more central, away from metal and thick walls. The 2.4 GHz band also reaches farther than 5 GHz.
    - I can't move it, the cable's too short.
    - In that case a mesh system is your best bet, with the second unit about halfway to the bedroom.
  - - What's the capital of Australia? My coworker swears it's Sydney.
    - It's Canberra, though your coworker has plenty of company.
    - Ha, I knew it. Why Canberra, of all places?
    - It was a compromise. Sydney and Melbourne both wanted to be the capital, so a new city was built between them.
  - - I keep waking up at 3 a.m. Any tips?
    - Get up at the same time every day, keep the room cool, and go easy on alcohol in the evening. If it goes on for weeks, mention it to your doctor.
    - Could it be my afternoon coffee?
    - It could, since about half of the caffeine is still in your system five hours later. Try stopping at noon for a week.
  - - I'm halfway through making muffins and I have no buttermilk.
    - Stir a tablespoon of lemon juice or white vinegar into a cup of milk, and let it stand for five minutes.
    - It's gone all lumpy. Is that normal?
    - Yes, that's just what you want. The lumps will disappear into the batter.
  - - How do I politely turn down a meeting that I don't need to be in?
    - 'You could write: "Thanks for including me, but I don''t think I have much to add on this one, so could you send me the notes afterward?"'
    - It's my manager's meeting, though.
    - Then make it a question of priorities. Ask whether they'd rather have you there or working on your current project.
  - - What's a good first chord to learn on guitar?
    - E minor, because it takes only two fingers and you can strum all six strings. Add G, C and D, and you can play hundreds of songs.
    - My fingertips are already killing me.
    - That's normal, and it fades in a few weeks as calluses form. Ten minutes a day is kinder than one long session.
  - - A light came on in my car that looks like a horseshoe with an exclamation mark.
    - That's the tire pressure warning. Check all four tires soon, against the numbers on the sticker inside the driver's door.
    - They look fine to me. It did get really cold last night.
    - That may well be the cause, as pressure drops with temperature. Use a gauge anyway, because a tire can be quite low and still look normal.
  - - What's the difference between the mean and the median?
    - The mean is the total divided by the number of values, and the median is the middle value once they're sorted.
    - Which is better for house prices?
    - The median. A few mansions can pull the mean far above what a typical house costs.
  - - I need a gift for my dad, who says he doesn't want anything. He likes gardening.
    - How about really good pruning shears, some unusual seeds, or a day out together at a botanical garden?
    - Oh, he'd like the day out. Is it weird to have nothing to unwrap?
    - Not at all, but you could tuck the tickets into a pair of gardening gloves.
  - - How do I ask for the check in Spanish?
    - Say "La cuenta, por favor." It works in any Spanish-speaking country.
    - And how do I ask if I can pay by card?
    - '"¿Puedo pagar con tarjeta?" The j sounds like a strong English h.'
  - - The water in my bathroom sink drains really slowly.
    - It's usually hair caught around the stopper. Pull the stopper out and clean it, then fish in the pipe with a plastic drain stick.
    - Ugh, that was disgusting, but it worked. How do I stop it from happening again?
    - Put a small mesh strainer over the drain, and clean the stopper about once a month.
  - - I have a job interview on Thursday, and I dread "tell me about yourself".
    - 'Keep it to about a minute: what you do now, one thing you''re proud of, and why this job is the natural next step.'
    - Should I memorize it?
    - Only the three points. Say it out loud a few times in different words, and it won't sound rehearsed.
  - - What's 180 Celsius in Fahrenheit? I'm using a British recipe.
    - It's 356, so set your oven to 350.
    - It also calls for caster sugar. What's that?
    - It's what Americans call superfine sugar. You can make your own by giving regular sugar a few seconds in a blender.
  - - Are password managers actually safe?
    - The well-known ones are, and they're much safer than reusing passwords. Pick a long master password and turn on two-factor authentication.
    - What happens if I forget the master password?
    - Often the company can't reset it for you. Print the recovery code when you sign up, and keep it somewhere safe at home.
  - - I keep losing at chess in the first ten moves.
    - Put a pawn in the center, bring out your knights and bishops, and castle early. Before each move, ask what your opponent's last move threatens.
    - I usually bring my queen out right away. Is that bad?
    - Usually, yes. Your opponent gets to develop pieces by attacking her, while you spend your turns running away.
  - - How long does cooked chicken keep in the fridge?
    - Three to four days, in a closed container.
    - It's been six, but it smells okay...
    - I'd throw it out. The bacteria that make you sick often don't change the smell or the look of food.
  - - I'm painting my bedroom this weekend. Matte or eggshell?
    - Matte hides bumps in the wall better, and eggshell is easier to wipe clean. For an adult's bedroom I'd go with matte.
    - How much should I buy? The room's about 12 by 12 feet.
    - Two gallons should cover the walls with two coats, with a little left over for touch-ups.
  - - Why do we have leap years?
    - The Earth takes about 365 and a quarter days to go around the sun. An extra day every four years keeps the calendar in step with the seasons.
    - So will 2100 be one?
    - No, because the quarter is a slight overestimate. Century years only count if they divide by 400, as 2000 did.
  - - My photos always come out blurry indoors. I'm just using my phone.
    - In dim light the shutter stays open longer, so any movement smears the picture. Get closer to a window, and brace your elbows against your body.
    - Would the flash help?
    - It freezes movement, but it tends to make faces look flat. Turning on another lamp usually looks better.
  - - I've been putting off my tax paperwork for weeks.
    - Try setting a timer for ten minutes and just gathering the documents in one place. Starting is usually the hardest part.
    - Okay, I can manage ten minutes. What should I look for first?
    - Last year's return. It shows which forms you needed then, so it makes a handy checklist.
  - - In Python, how do I remove duplicates from a list?
    - Use `list(set(items))` if you don't care about the order.
    - I do care about the order.
    - Then use `list(dict.fromkeys(items))`. A dict remembers the order of its keys, so the first copy of each item stays in place.
