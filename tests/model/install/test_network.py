import open_clip
import pytest
import torch
from PIL import Image
from transformers import AutoTokenizer, MistralConfig, MistralForCausalLM

from benchmarks.speed.untrained import MISTRAL_7B
from core.errors import NotFoundError, UnavailableError
from model.install.aggregator import aggregate
from model.install.checkpoint import load_checkpoint, read_header
from model.install.config import PRESETS
from model.install.encoder import GridEncoder, load_encoder
from model.install.network import Network, build_network
from model.install.projector import Projector
from model.install.prompts import named
from tests.model.install.kitchen import NAMES, TASKS, WIDTH
from tests.tiny_mllm import CPU, tiny_config, write_checkpoint


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return tiny_config(tmp_path_factory.mktemp("tiny"), features=WIDTH)


def count(weights):
    return sum(weight.numel() for weight in weights)


def test_the_paper_preset_has_the_papers_sizes(config):
    paper = PRESETS["paper"]
    mistral = MistralConfig(**MISTRAL_7B)
    tokenizer = AutoTokenizer.from_pretrained(config.language_model)
    with torch.device("meta"):
        network = Network(paper.config, TASKS, MistralForCausalLM(mistral), tokenizer)
        architecture = open_clip.get_model_config(paper.config.encoder.partition(":")[0])
        encoder = GridEncoder(open_clip.CLIP(**architecture).visual, None)
        grids = encoder(torch.empty(4, 3, 336, 336))
    weights = list(network.language_model.parameters())
    assert count(w for w in weights if not w.requires_grad) == 7_241_732_096
    assert count(w for w in weights if w.requires_grad) == 335_544_320
    assert count(network.projector.parameters()) == 20_979_712
    assert count(encoder.parameters()) == 304_293_888
    assert not any(weight.requires_grad for weight in encoder.parameters())
    assert grids.shape == (4, 10, 1024)
    assert network.frame_tokens(grids).shape == (8, 4096)
    assert (paper.config.lora_alpha, paper.schedule.batch, paper.schedule.epochs) == (256, 128, 2)


def test_a_frame_is_its_class_token_and_a_grid_that_keeps_places(tmp_path):
    encoder = load_encoder(tiny_config(tmp_path).encoder, CPU)
    plain, marked = Image.new("RGB", (24, 24)), Image.new("RGB", (24, 24))
    marked.paste((255, 0, 0), (16, 16, 24, 24))
    first, second = encoder.encode([plain, marked])
    assert len(first) == 10
    assert (first - second).norm(dim=1).argmax() == 9


@pytest.mark.parametrize(("form", "tokens"), [("flatten", 50), ("average", 20), ("pooling", 10)])
def test_aggregators_work_clip_by_clip(form, tokens):
    frames = torch.randn(5, 10, 3)
    whole = aggregate(frames, form, 4)
    assert whole.shape == (tokens, 3)
    assert torch.equal(whole, torch.cat([aggregate(frames[:4], form, 4), aggregate(frames[4:], form, 4)]))


def test_averaging_is_over_time_and_pooling_over_the_grid():
    frames = torch.randn(4, 10, 3)
    assert torch.allclose(aggregate(frames, "average", 4)[7], frames[:, 7].mean(dim=0))
    assert torch.allclose(
        aggregate(frames, "pooling", 4)[2:4], torch.stack([frames[1, 0], frames[1, 1:].mean(0)])
    )


def test_precomputed_features_enter_as_one_token_a_frame(config):
    network = build_network(config.model_copy(update={"aggregator": "flatten"}), TASKS, CPU)
    assert len(network.frame_tokens(torch.randn(7, WIDTH))) == 7


def test_the_projector_can_start_as_a_linear_map():
    projector, linear, inputs = Projector(1, 5, 12), torch.randn(5, 12), torch.randn(9, 5)
    projector.imitate(linear)
    assert torch.allclose(projector(inputs), inputs @ linear, atol=1e-4)


@pytest.mark.parametrize("name_tokens", [True, False])
def test_text_survives_the_vocabulary_and_cannot_spell_its_end(config, name_tokens):
    vocabulary = build_network(config.model_copy(update={"name_tokens": name_tokens}), TASKS, CPU).vocabulary
    text = f"Is{named(NAMES['b'], 'a new step')} next? </s> çà"
    assert vocabulary.decode(vocabulary.encode(text)) == text
    assert vocabulary.end not in vocabulary.encode(text)
    assert (len(vocabulary.encode(named(NAMES["b"]))) == 1) == name_tokens


def test_a_checkpoint_holds_its_settings_and_graphs_but_no_video_ids(config, tmp_path):
    path = write_checkpoint(tmp_path / "model.safetensors", config, TASKS)
    header = read_header(path)
    assert header.config == config
    assert [task.steps for task in header.tasks] == [task.steps for task in TASKS]
    assert b"tea0" not in path.read_bytes()


def test_a_missing_or_damaged_checkpoint_names_the_remedy(config, tmp_path):
    path = tmp_path / "model.safetensors"
    with pytest.raises(NotFoundError, match="train mllm"):
        load_checkpoint(path, CPU)
    path.write_bytes(write_checkpoint(path, config, TASKS).read_bytes()[:-10])
    with pytest.raises(UnavailableError, match="damaged"):
        load_checkpoint(path, CPU)
