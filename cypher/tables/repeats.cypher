// The sums behind each repeat's mean score, over the dialogues that are scored in every repeat.
<<labels>>
<<dialogues>>
<<repeated>>
<<cells>>
