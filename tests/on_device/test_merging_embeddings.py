import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from memfold_engine.on_device import merge_embeddings
from memfold_schemas.errors import InvalidInput


@pytest.mark.parametrize(("dtype", "scale"), [("f2", 1), ("f2", 6000), ("f4", 1e30), ("f8", 1e-200)])
def test_each_cluster_is_averaged_token_by_token_in_the_dtype_given(dtype, scale):
    noise = np.random.default_rng(0).normal(scale=0.1, size=(6, 4, 3))
    memories = ((noise + np.array([9, -9] * 3)[:, None, None]) * scale).astype(dtype)
    merged = merge_embeddings(memories, 2)
    assert merged.dtype == dtype
    np.testing.assert_allclose(merged, [memories[at::2].mean(axis=0, dtype="f8") for at in (0, 1)], rtol=1e-3)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_no_more_memories_than_k_come_back_unchanged(count):
    memories = np.ones((count, 4, 2))
    assert merge_embeddings(memories, 3) is memories


@settings(max_examples=30)
@given(arrays("f4", array_shapes(min_dims=3, max_dims=3, max_side=6), elements=st.integers(-3, 3)), st.integers(1, 6))
def test_there_are_k_results_within_the_range_of_the_input_even_if_memories_are_identical(memories, k):
    original = memories.copy()
    merged = merge_embeddings(memories, k)
    assert merged.shape == (min(k, len(memories)), *memories.shape[1:])
    assert (merged >= memories.min(axis=0)).all()
    assert (merged <= memories.max(axis=0)).all()
    assert (memories == original).all()


def test_padding_counts_for_nothing_whatever_it_holds():
    memories = np.array([[1, 2, np.nan], [3, 900, 900], [50, 50, 50], [7, 7, 7]])[..., None]
    mask = np.array([[1, 1, 0], [1, 0, 0], [1, 1, 1], [0, 0, 0]], dtype=np.int32)
    merged, merged_mask = merge_embeddings(memories, 2, mask)
    assert merged[..., 0].tolist() == [[2, 2, 0], [50, 50, 50]]
    assert (merged_mask.tolist(), merged_mask.dtype) == ([[1, 1, 0], [1, 1, 1]], np.int32)
    assert merge_embeddings(memories, 2, 0 * mask)[0].shape == (0, 3, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones((4, 2, 2)), -1), "k: "),
        ((np.ones((4, 2, 2)), "2"), "k: "),
        ((np.ones((4, 2)), 2), "memories: .*shape"),
        ((np.ones((4, 0, 2)), 2), "memories: .*shape"),
        ((np.ones((4, 2, 2), dtype=int), 2), "memories: .*floating"),
        (([np.ones((2, 2)), np.ones((3, 2))], 1), "memories: .*stack"),
        ((np.array([[[1]], [[np.nan]]]), 1), r"memories\[1\]: holds NaN"),
        ((np.ones((4, 2, 2)), 2, np.ones((4, 3))), "mask: "),
        ((np.ones((4, 2, 2)), 2, np.full((4, 2), -np.inf)), "mask: "),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(InvalidInput, match=f"^{message}"):
        merge_embeddings(*arguments)
