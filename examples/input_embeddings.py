"""Gives a small model eight memories merged into four, as text and as input embeddings, and prints its answers.

Needs torch and transformers, which memfold does not install.
"""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from memfold_engine.on_device import merge_embeddings, merge_texts

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
K = 4
MEMORIES = [
    "Noor's dog is called Biscuit.",
    "Noor lives in Leeds.",
    "Noor is allergic to walnuts.",
    "Noor works as a data engineer.",
    "Noor's dog is a beagle.",
    "Noor lives in Leeds with Callum.",
    "Noor carries an EpiPen for her walnut allergy.",
    "Noor works at Fernhill Energy.",
]
QUESTIONS = {
    "What is Noor's dog called?": "biscuit",
    "What breed is Noor's dog?": "beagle",
    "Which city does Noor live in?": "leeds",
    "Who does Noor live with?": "callum",
    "What is Noor allergic to?": "walnut",
    "Which company does Noor work at?": "fernhill",
}
SLOT = "<memories>"

tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="right")
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).requires_grad_(False)


def embed(texts):
    """The texts' input embeddings, [N, tokens, dim], and their padding mask, [N, tokens]."""
    batch = tokenizer(texts, padding=True, add_special_tokens=False, return_tensors="pt")
    return model.get_input_embeddings()(batch.input_ids), batch.attention_mask


def in_a_row(embeddings, mask):
    return embeddings[mask.bool()]


def answer(memory, question):
    chat = [{"role": "user", "content": f"{SLOT}\n{question}"}]
    before, after = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True).split(SLOT)
    prompt = torch.cat([in_a_row(*embed([before])), memory, in_a_row(*embed([after]))])[None]
    mask = torch.ones(prompt.shape[:2], dtype=torch.long)
    reply = model.generate(inputs_embeds=prompt, attention_mask=mask, max_new_tokens=40, do_sample=False)
    return " ".join(tokenizer.decode(reply[0], skip_special_tokens=True).split())


def main():
    memories, mask = embed([f"{text}\n" for text in MEMORIES])
    ways = {
        "All the memories": in_a_row(memories, mask),
        f"The first {K}": in_a_row(memories[:K], mask[:K]),
        "merge_texts": in_a_row(*embed([f"{text}\n" for text in merge_texts(MEMORIES, K)])),
        "merge_embeddings": in_a_row(*merge_embeddings(memories, K, mask)),
    }
    for name, memory in ways.items():
        replies = {expected: answer(memory, question) for question, expected in QUESTIONS.items()}
        right = sum(expected in reply.lower() for expected, reply in replies.items())
        print(f"{name}: {len(memory)} positions, {right} of {len(replies)} answers hold the expected word")
        for expected, reply in replies.items():
            print(f"  {expected:9} {reply}")


if __name__ == "__main__":
    main()
