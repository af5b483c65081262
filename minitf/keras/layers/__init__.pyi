from .activations import (
    ELU as ELU,
    Activation as Activation,
    LeakyReLU as LeakyReLU,
    PReLU as PReLU,
    ReLU as ReLU,
    Rescaling as Rescaling,
    Softmax as Softmax,
)
from .attention import (
    AdditiveAttention as AdditiveAttention,
    Attention as Attention,
    MultiHeadAttention as MultiHeadAttention,
)
from .base import (
    Input as Input,
    InputLayer as InputLayer,
    Layer as Layer,
    deserialize as deserialize,
    serialize as serialize,
)
from .cells import GRUCell as GRUCell, LSTMCell as LSTMCell, SimpleRNNCell as SimpleRNNCell
from .convolution import (
    AveragePooling1D as AveragePooling1D,
    AveragePooling2D as AveragePooling2D,
    AvgPool1D as AvgPool1D,
    AvgPool2D as AvgPool2D,
    Conv1D as Conv1D,
    Conv2D as Conv2D,
    Conv2DTranspose as Conv2DTranspose,
    Convolution1D as Convolution1D,
    Convolution2D as Convolution2D,
    GlobalAveragePooling1D as GlobalAveragePooling1D,
    GlobalAveragePooling2D as GlobalAveragePooling2D,
    GlobalAvgPool1D as GlobalAvgPool1D,
    GlobalAvgPool2D as GlobalAvgPool2D,
    GlobalMaxPool1D as GlobalMaxPool1D,
    GlobalMaxPool2D as GlobalMaxPool2D,
    GlobalMaxPooling1D as GlobalMaxPooling1D,
    GlobalMaxPooling2D as GlobalMaxPooling2D,
    MaxPool1D as MaxPool1D,
    MaxPool2D as MaxPool2D,
    MaxPooling1D as MaxPooling1D,
    MaxPooling2D as MaxPooling2D,
)
from .core import (
    Dense as Dense,
    Dropout as Dropout,
    Embedding as Embedding,
    GaussianNoise as GaussianNoise,
    Lambda as Lambda,
    Masking as Masking,
)
from .encoding import (
    CategoryEncoding as CategoryEncoding,
    Discretization as Discretization,
    Hashing as Hashing,
    Normalization as Normalization,
)
from .images import (
    CenterCrop as CenterCrop,
    RandomBrightness as RandomBrightness,
    RandomContrast as RandomContrast,
    RandomCrop as RandomCrop,
    RandomFlip as RandomFlip,
    RandomRotation as RandomRotation,
    RandomTranslation as RandomTranslation,
    RandomZoom as RandomZoom,
    Resizing as Resizing,
)
from .merging import (
    Add as Add,
    Average as Average,
    Concatenate as Concatenate,
    Dot as Dot,
    Maximum as Maximum,
    Minimum as Minimum,
    Multiply as Multiply,
    Subtract as Subtract,
    add as add,
    average as average,
    concatenate as concatenate,
    dot as dot,
    maximum as maximum,
    minimum as minimum,
    multiply as multiply,
    subtract as subtract,
)
from .noise import (
    ActivityRegularization as ActivityRegularization,
    AlphaDropout as AlphaDropout,
    GaussianDropout as GaussianDropout,
    Identity as Identity,
    SpatialDropout1D as SpatialDropout1D,
    SpatialDropout2D as SpatialDropout2D,
)
from .normalization import (
    BatchNormalization as BatchNormalization,
    LayerNormalization as LayerNormalization,
)
from .recurrent import (
    GRU as GRU,
    LSTM as LSTM,
    RNN as RNN,
    SimpleRNN as SimpleRNN,
    StackedRNNCells as StackedRNNCells,
)
from .reshaping import (
    Cropping1D as Cropping1D,
    Cropping2D as Cropping2D,
    Flatten as Flatten,
    Permute as Permute,
    RepeatVector as RepeatVector,
    Reshape as Reshape,
    UpSampling1D as UpSampling1D,
    UpSampling2D as UpSampling2D,
    ZeroPadding1D as ZeroPadding1D,
    ZeroPadding2D as ZeroPadding2D,
)
from .separable import DepthwiseConv2D as DepthwiseConv2D, SeparableConv2D as SeparableConv2D
from .served import TFSMLayer as TFSMLayer
from .vocabulary import (
    IntegerLookup as IntegerLookup,
    StringLookup as StringLookup,
    TextVectorization as TextVectorization,
)
from .wrappers import Bidirectional as Bidirectional, TimeDistributed as TimeDistributed
