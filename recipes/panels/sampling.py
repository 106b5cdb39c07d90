"""Random choices, named for what the page composer needs."""

import colorsys
import math
import random

import numpy as np

WHITE, BLACK = (255, 255, 255), (0, 0, 0)


class Sampler(random.Random):
    def chance(self, share):
        return self.random() < share

    def scale(self, low, high):
        """Between `low` and `high`, each doubling as likely as the next."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def weighted(self, **weights):
        return self.choices(list(weights), list(weights.values()))[0]

    def colour(self, low=0.1, high=1.0):
        shades = colorsys.hsv_to_rgb(self.random(), self.uniform(0, 0.8), self.uniform(low, high))
        return tuple(int(255 * shade) for shade in shades)

    def grey(self, low=0, high=255):
        return (self.randint(low, high),) * 3

    def array(self, *shape):
        """Uniform values from -1 to 1."""
        return np.array([self.uniform(-1, 1) for _ in range(math.prod(shape))]).reshape(shape)
