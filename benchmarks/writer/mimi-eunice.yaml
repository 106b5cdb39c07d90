# Model-labelled: a language model wrote these facts from the training strips of Nina Paley's Mimi and Eunice.
Mimi:
  facts:
    - I'm loud, selfish and angry, and it's all about me!
    - I hate things, I worry, and I want my money!
    - I boast, demand, drink and pray to God.
Eunice:
  facts:
    - I'm the calm, dry one.
    - I ask you questions, give you advice, and point out that you're wrong.
    - I answer with a pun.
