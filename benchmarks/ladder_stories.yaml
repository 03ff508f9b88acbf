# Model-written answers to prompts of ctg_ladder's upper rungs, by the prompt's number under seed 0.
5: |
  The fast train usually left before dawn, and Milo had never once caught it. This morning he set three alarms. He slept through every one of them.

  He ran down the hill with his shoes in his hand. The guard gave him a dumb look and tapped his watch. Milo begged him to hold the doors for just one more second.

  On board at last, he fell into a deep sleep. He dreamed of oceans.

  The conductor woke him. They had reached the end of the line, nine stops past his office.
6: |
  The old computer in the attic had not spoken for years. Perhaps it was only waiting for someone to ask it a question, thought Lena, who had come up to escape the noise. She was happy to find that it still hummed when she pressed the switch. A single green line appeared. It asked her to sing, and then it asked her about the beach.

  Everyone downstairs stopped talking when her voice drifted carelessly through the floorboards. Her grandfather said he could never run up those stairs again, and then he did. He had written that program on a beach fifty summers ago, for a girl who loved to sing. Lena saw him cry. She held his hand until the screen went dark.
7: |
  Nora sadly put down her pen, because she could no longer write without wanting to cry. Her tea was strong, but her hands were weak. Finally she went next door to talk with the widower who grew roses.

  He happily offered to read her unfinished love story aloud. His voice was weak, yet he gave every character a life of its own. Nora listened until the candles burned low. When he reached the last page, he asked her what was going to happen.

  She happily admitted that she had only just found out, and she hurried home to finish the book. In the morning she opened her door and found a single flower.
8: |
  The poor young baker was usually too slow and too proud to ask for help. Her fat old cat would jump across the counter every slow morning, begging for cream. Business was slow, and her tea was always weak.

  One dark evening she quickly swept the floor until every crooked board was perfectly clean. Then she heard something tapping against the frosted kitchen window. Outside, a beautiful bird shivered in the snow, so she gently carried it to safety.

  The poor creature took a long, slow drink from her own cup. It sang softly all night, and the cat never once chased it. Instead, the three of them shared the last loaf and waited for spring.
15: |
  Old Tom could not sleep, so he left the house and climbed the mountain. The mountain was cold and still. At the top he found a stone table with a fat goat standing on it.

  Nobody had ever seen such a creature on the mountain. The fat goat stamped its hoof on the table and bleated loudly.

  Everyone in the valley heard it and came out to play. Tom smiled sadly into the strong wind.

  The mountain was his no longer.
16: |
  A happy child carelessly dropped her shoe beside the phone box and ran off to play. Rain fell softly on the street all afternoon. A sad old man, who had nothing to eat, picked it up quietly.

  Instead of selling it, he quickly knocked on every door, softly asking for help. The poor girl's mother answered at last and thanked him softly. She happily introduced herself as the town's cook.

  She gently led him to a chair by the stove. He ate three bowls of soup while the girl, wearing her shoe again, hummed softly to herself under the table.
17: |
  Mira was a smart girl who took her book outside every evening. Somehow the sad stories always came easily to her beneath the open sky.

  She would read and sing while she carelessly scattered food around. A cruel neighbor complained loudly that a smart child should not waste her time so easily.

  Mira was happy anyway, and she took a long walk with her fat dog to forget all about his words. Near the river they found a smart little crow, tangled in string, and freed the bird.

  It flew easily to the neighbor's roof and laughed, sounding funny. Nobody in that house could sleep again until he apologized.
25: |
  Nobody in the village lived as happily as the baker, whose clean little shop always smelled of bread. His daughter was quiet, curious and smart.

  One night she heard music playing softly below and crept down the stairs. She watched her father dance alone.

  He looked so sad that she gently pushed the table aside and held out her hand. They turned slowly around the kitchen, just as he and her mother had done years ago.

  When the record ended, he softly thanked her and wiped the flour and the tears from his tired face. After that night, he never had to waltz alone again.
26: |
  Meanwhile, the ugly old cook would rarely write home. She always wanted to jump up and dance.

  Her bird made a funny noise whenever she stirred the soup too roughly, and that made her less sad. She would read recipes, hard as that was, in a kitchen so small and so full of steam. Still, she did her job well, chopping roughly and seasoning by instinct.

  Everyone in the castle thought that she was a funny creature, and the guards treated her roughly. But one dark winter she opened the pantry and fed all of the poor.

  The king listened carefully when the villagers told him what she had done. He asked her to the ball.
35: |
  The rich king always demanded beautiful food. His cruel servants brought it quietly, because he was fat, yet his thanks came never. One morning a beautiful stranger came down the mountain and told the king that his people were being treated badly.

  Tonight, she said, a friend waits nearby. The rich man rarely left his palace, but she was so kind, and he badly wanted company. Outside, beneath a beautiful moon, he lost one golden shoe in the mud and walked barefoot along the winding road.

  Under a tree sat his own brother, thin and ragged. They shared a crust of bread beside the river. Slowly the king learned what rich meant.
