// The items that a person has rated, to go back to. Recent ones need no connection.

const KEPT = 50;

/** In a list that starts with the newest, the entry rated before a deal. Without a deal, the newest. */
function previous(entries, deal) {
  if (deal === undefined) return entries[0];
  const index = entries.findIndex((entry) => entry.deal === deal);
  return index < 0 ? undefined : entries[index + 1];
}

export class Trail {
  /** {deal, card, rating}, newest first. */
  #recent = [];

  constructor(desk) {
    this.desk = desk;
  }

  add(card, rating) {
    const known = this.#recent.find((entry) => entry.deal === card.deal);
    if (known) known.rating = rating;
    else this.#recent = [{ deal: card.deal, card, rating }, ...this.#recent.slice(0, KEPT)];
  }

  /** The item rated before this deal, if this tab holds it. */
  heldBefore(deal) {
    return previous(this.#recent, deal);
  }

  async fetchBefore(deal) {
    const { rows } = await this.page(null);
    const row = previous(rows, deal);
    return row && this.open(row.deal);
  }

  page(before) {
    return this.desk.post("history", { mode: this.desk.mode, before });
  }

  async open(deal) {
    const { card, rating } = await this.desk.post("card", { deal });
    return { card, rating: this.desk.unsent.findLast((entry) => entry.rating.deal === deal)?.rating ?? rating };
  }
}
