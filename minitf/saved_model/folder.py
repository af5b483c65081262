"""What is in a SavedModel's folder, and what its parts are called."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from minitf.core import errors, nest
from minitf.io.files import PathLike, check_version
from minitf.io.proto import schema
from minitf.io.proto.messages import read_message

DEFAULT_SERVING_SIGNATURE_DEF_KEY = "serving_default"
SERVING = "serve"
GRAPH_FILE, CHECKPOINT = "saved_model.pb", "variables/variables"
SIGNATURE_MAP = "signature_map"
CONTAINERS = {
    list: "trackable_list_wrapper",
    tuple: "trackable_tuple_wrapper",
    dict: "trackable_dict_wrapper",
}


@dataclass(kw_only=True)
class SaveOptions:
    """Whether `save` keeps custom gradients. With one device, the other options are only hints."""

    experimental_custom_gradients: bool = True
    save_debug_info: bool = False
    experimental_io_device: str | None = None
    experimental_variable_policy: Any = None


@dataclass(kw_only=True)
class LoadOptions:
    """A hint for `load`. With one device, it changes nothing."""

    experimental_io_device: str | None = None


def _graph_files(folder: PathLike) -> list[Path]:
    paths = [Path(folder, GRAPH_FILE), Path(folder, f"{GRAPH_FILE}txt")]
    return [path for path in paths if path.is_file()]


def contains_saved_model(export_dir: PathLike) -> bool:
    """Whether a folder has the graph file of a SavedModel."""
    return bool(_graph_files(export_dir))


def read_meta_graph(folder: PathLike, tags: Any = None) -> schema.MetaGraphDef:
    """The graph of a SavedModel that has these tags, or else its only one."""
    if not (paths := _graph_files(folder)):
        raise OSError(
            f"'{folder}' is no SavedModel, which is a folder with a file {GRAPH_FILE}.\n"
            "For a .keras or .h5 file, use keras.models.load_model."
        )
    graphs = read_message(paths[0], schema.SavedModel).meta_graphs
    wanted = tags if tags is None or isinstance(tags, set) else set(nest.flatten(tags))
    found = [graph for graph in graphs if wanted in (None, set(graph.meta_info_def.tags))]
    if len(found) != 1:
        listed = [list(graph.meta_info_def.tags) for graph in graphs]
        message = f"'{folder}' has graphs with the tags {listed}, and tags={tags!r} picks no one."
        raise errors.NotFoundError(None, None, message)
    check_version(f"'{folder}'", found[0].graph_def.versions.min_consumer, schema.GRAPH_VERSION)
    return found[0]
