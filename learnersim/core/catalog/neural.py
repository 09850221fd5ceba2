"""Neural taggers."""

from typing import Annotated, Literal

from pydantic import Field

from learnersim.core.catalog.classes import TreeWords
from learnersim.core.params import Categories, Iterations, Params
from learnersim.core.registry import register_model

Dimensions = Annotated[int, Field(ge=1, le=1_024, description="The length of the network's vectors.")]
LearningRate = Annotated[float, Field(gt=0, le=1, description="Adam's step size.")]
Spelling = Annotated[bool, Field(description="Read the letters of each word.")]


@register_model(
    "neural-hmm", "batch", "batch.neural.neural_hmm:NeuralHMM", source="Tran et al. (2016)", extra="neural"
)
class NeuralHMMParams(Params):
    """A hidden Markov model whose tables come from networks, trained on the gradient of the likelihood.

    An emission is a softmax over words of a state's vector times a word's, which a convolution over its
    letters adds to. Forward-backward gives the counts that weight the log probabilities. The last pass is
    kept.

    Departures: this is the paper's model without the LSTM, so transitions do not depend on earlier words. It
    has 24 dimensions, not 512, and one filter width over a word's last 10 letters, with no dropout; a word
    keeps a vector of its own beside the convolution's. A pass makes one update on each eighth of the speech.
    Word vectors start from an SVD of their neighbours; the paper's `start=random` does worse on
    speech.
    """

    categories: Categories = 45
    iterations: Iterations = 30
    dimensions: Dimensions = 24
    learning_rate: LearningRate = 0.1
    spelling: Spelling = True
    start: Literal["contexts", "random"] = Field("contexts", description="Where the word vectors start.")


@register_model("mim", "batch", "batch.neural.mim:MIM", source="Stratos (2018)", extra="neural")
class MIMParams(Params):
    """Trains a word's label and its context's label to agree, by a bound on their mutual information.

    One network reads the word's vector and its letters, by an LSTM in each direction; the other reads the
    vectors of the words around it. The last pass is kept, where the author's program picks one by gold tags.
    Dickson's proposal (section 6.3), labels from the frame alone, is `window=1`, `spelling=false` and
    `label_by=context`.

    Departures: 64 dimensions, not 200; LSTMs of 16 units over a word's last 10 letters; batches of 256
    tokens, not 80, with a step size of 0.005, not 0.002.
    """

    categories: Categories = 45
    iterations: Iterations = 10
    dimensions: Dimensions = 64
    learning_rate: LearningRate = 0.005
    spelling: Spelling = True
    window: int = Field(2, ge=1, le=10, description="Context words on each side.")
    label_by: Literal["word", "context"] = Field("word", description="Which of the two networks labels.")
    batch_size: int = Field(256, ge=2, le=65_536, description="Tokens per update.")


@register_model("srn", "batch", "batch.neural.srn:SRN", source="Elman (1990)", extra="neural")
class SRNParams(Params):
    """A simple recurrent network predicts the next word, and words are clustered by their mean state.

    The hidden layer is logistic, and gradients are cut after one step. The state carries over between
    utterances, whose boundary is a word. The tree is in `linkage` and `leaves`. Words past the most frequent
    share one input unit, and stay uncategorised.

    Departures: 64 hidden units, not 150; a softmax output trained by Adam on 64 corpus segments in
    parallel; and Ward's linkage, cut into `categories` clusters, where the paper only draws a tree.
    """

    categories: Categories = 45
    iterations: Iterations = 6
    dimensions: Dimensions = 64
    learning_rate: LearningRate = 0.005
    words: TreeWords = 1_000
