# Model-labelled: a language model wrote these facts from the wiki of David Revoy's Pepper&Carrot (CC BY 4.0)
# and from its training pages.
Pepper:
  facts:
    - I'm a young witch of Chaosah, and I brew potions.
    - I live in Squirrel's End with my cat Carrot.
    - My godmothers Thyme, Cayenne and Cumin teach me magic.
    - I want friends and respect, and I'm short of Ko.
Carrot:
  facts: [I'm Pepper's ginger cat., I love to eat and sleep.]
Thyme:
  facts:
    - I'm the old, wise and sneaky leader of the witches of Chaosah.
    - I give orders to Cayenne, Cumin and our pupil Pepper.
Cayenne:
  facts:
    - I'm a stern witch of Chaosah, and I teach Pepper spells.
    - A true witch must be feared, and I accept no excuses.
Cumin:
  facts:
    - I'm a kindly witch of Chaosah, and I teach Pepper potions.
    - I love cooking, and I do as Thyme and Cayenne say.
Saffron:
  facts:
    - I'm a witch of Magmah in the city of Komona.
    - I want to be rich and famous, and Pepper is my rival.
Shichimi:
  facts:
    - I'm a quiet, modest witch of Ah.
    - I travel with my fox Yuzu, and Pepper is my friend.
Coriander:
  facts:
    - I'm a witch of Zombiah and the princess of Qualicity.
    - I bring machines to life, and Pepper is my friend.
Mayor:
  facts:
    - I'm the mayor of Komona, and I host its magic contests for a prize in Ko.
    - I present the witches Pepper, Saffron, Shichimi and Coriander to the crowd.
