// Read the stored arrays, and write their numbers.

const TYPED_ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  bool: Float32Array,
};
const MASKED = 1e8; // Elements as large as this are a mask's, if there are ordinary ones too.

/** One array. An index counts the elements that were kept; `steps` turns it into the tensor's. */
export class Values {
  /** @param {StoredArray} stored */
  constructor(stored) {
    this.stored = stored;
    this.kept = stored.shape.map((size, axis) => Math.ceil(size / stored.steps[axis]));
    this.size = stored.shape.reduce((a, b) => a * b, 1);
    const bytes = Uint8Array.from(atob(stored.data ?? ""), (letter) => letter.charCodeAt(0));
    this.elements = new TYPED_ARRAYS[stored.type ?? "float32"](bytes.buffer);
    let [ordinary, largest] = [0, 0];
    for (const element of this.elements) {
      const size = Math.abs(Number(element));
      if (size < MASKED) ordinary = Math.max(ordinary, size);
      if (size < Infinity) largest = Math.max(largest, size);
    }
    const isMasked = (stored.statistics?.[1] ?? 0) < MASKED;
    this.scale = (isMasked && ordinary) || largest || 1;
  }

  /** @param {number[]} index */
  offset(index) {
    return index.reduce((offset, at, axis) => offset * this.kept[axis] + at, 0);
  }

  /** @param {number[]} index */
  at(index) {
    return Number(this.elements[this.offset(index)] ?? 0);
  }

  /** The fewest digits that tell this element from every other number. @param {number} offset */
  exact(offset) {
    if (this.stored.words) return this.stored.words[offset];
    const element = this.elements[offset];
    if (this.stored.type === "bool") return element ? "true" : "false";
    for (let digits = 1; this.stored.type === "float32" && digits <= 9; digits++) {
      const rounded = Number(Number(element).toPrecision(digits));
      if (Math.fround(rounded) === element) return signed(`${rounded}`);
    }
    return signed(`${element}`);
  }

  /** A few elements in full; of more, the root mean square. */
  brief() {
    const { shape, steps, type, statistics } = this.stored;
    if (this.size > 3 || steps.some((step) => step > 1)) {
      if (statistics?.[4] || statistics?.[5]) return statistics[4] ? "✗ NaN" : "✗ Inf";
      return statistics ? `rms ${short(statistics[2], 3)}` : "text";
    }
    const words = Array.from({ length: this.size }, (_, i) =>
      type?.startsWith("float") ? short(Number(this.elements[i])) : this.exact(i),
    );
    return shape.length ? `[${words.join(", ")}]` : words[0];
  }
}

/** @param {string} text */
function signed(text) {
  return text.replaceAll("-", "−").replace("Infinity", "Inf");
}

/** @param {number | null} value */
export function short(value, digits = 4) {
  if (value === null) return "none";
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return signed(size && (size < 1e-3 || size >= 1e6) ? rounded.toExponential() : `${rounded}`);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function inBytes(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${short(bytes / 1000 ** power, 3)} ${["B", "kB", "MB", "GB"][power]}`;
}
