"""The baseline of train_writer.py: the same network, trained as one would first write it with Trainer.

Each line is its own padded row, with logits at every position, and its panels are masked and encoded afresh.
"""

import sys
from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import Trainer, TrainingArguments

from emanata.pretrained.devices import has_bfloat16
from emanata.writer.material import LOOSE, answers, load_material
from emanata.writer.mpdialog.model import TrainedWriter
from emanata.writer.mpdialog.network import views_in
from emanata.writer.mpdialog.settings import Card, Settings
from emanata.writer.pictures import masked_panels

IGNORED = -100


class Plain(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, examples, labels):
        network, rows = self.network, []
        for example in examples:
            visual = {}
            if views := views_in([example.context]):
                vectors = network.encoder(network.encoder.pixels(masked_panels(views)))
                visual = dict(zip(views, network.projection(vectors), strict=True))
            rows.append(network.embeddings(example.context + example.target, visual))
        mask = pad_sequence([torch.ones_like(row[:, 0], dtype=torch.long) for row in rows], batch_first=True)
        embedded = pad_sequence(rows, batch_first=True)
        return network.decoder(inputs_embeds=embedded, attention_mask=mask, labels=labels, use_cache=False)


def collate(examples):
    labels = [torch.tensor([IGNORED] * len(each.context) + list(each.target)) for each in examples]
    return {"examples": examples, "labels": pad_sequence(labels, batch_first=True, padding_value=IGNORED)}


def main(train, valid, decoder, out):
    settings = Settings(decoder=decoder)
    writer = TrainedWriter(Card(settings=settings))
    arguments = TrainingArguments(
        out,
        num_train_epochs=1,
        per_device_train_batch_size=settings.batch_size,
        learning_rate=settings.learning_rate,
        warmup_steps=settings.warmup_steps,
        bf16=has_bfloat16(writer.device),
        use_cpu=writer.device.type == "cpu",
        eval_strategy="epoch",
        prediction_loss_only=True,
        save_strategy="no",
        remove_unused_columns=False,
        report_to="none",
    )
    turns, held_out = (load_material([path]).turns(LOOSE) for path in (train, valid))
    Trainer(
        Plain(writer.network),
        arguments,
        collate,
        train_dataset=list(map(writer.layout.example, turns)),
        eval_dataset=list(map(writer.layout.example, answers(held_out))),
    ).train()
    writer.save(Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
