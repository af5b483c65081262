from . import gfile as gfile
from .content.examples import (
    FixedLenFeature as FixedLenFeature,
    FixedLenSequenceFeature as FixedLenSequenceFeature,
    parse_example as parse_example,
    parse_single_example as parse_single_example,
    parse_single_sequence_example as parse_single_sequence_example,
)
from .content.images import (
    decode_image as decode_image,
    decode_jpeg as decode_jpeg,
    decode_png as decode_png,
    encode_jpeg as encode_jpeg,
    encode_png as encode_png,
)
from .content.reading import (
    decode_raw as decode_raw,
    parse_tensor as parse_tensor,
    read_file as read_file,
    serialize_tensor as serialize_tensor,
    write_file as write_file,
)
from .content.records import TFRecordOptions as TFRecordOptions, TFRecordWriter as TFRecordWriter
from .content.tables import decode_csv as decode_csv
from .graph.exporting import write_graph as write_graph
