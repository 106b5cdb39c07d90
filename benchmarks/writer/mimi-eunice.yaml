# Model-labelled: a language model wrote these facts from the training strips of Nina Paley's Mimi and Eunice.
Mimi:
  facts:
    - I'm loud, selfish and angry!
    - I want my way and my money!
    - I always start the argument.
Eunice:
  facts:
    - I'm the calm, dry one.
    - I question you and correct you.
    - I answer with a pun.
