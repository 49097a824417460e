// Built-ins that lib uses and Deno 1.41 lacks, without their options. Only compile.sh --offline includes this file.
{
  const defineMethods = (target, methods) => {
    for (const [name, value] of Object.entries(methods)) {
      Object.defineProperty(target, name, { value, writable: true, configurable: true });
    }
  };

  defineMethods(Uint8Array, { fromBase64: (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0)) });

  defineMethods(Uint8Array.prototype, {
    toBase64() {
      let binary = "";
      for (let offset = 0; offset < this.length; offset += 8192) {
        binary += String.fromCharCode.apply(null, this.subarray(offset, offset + 8192));
      }
      return btoa(binary);
    },
    toHex() {
      return Array.from(this, (byte) => byte.toString(16).padStart(2, "0")).join("");
    },
  });

  defineMethods(RegExp, {
    escape: (text) =>
      text.replace(/^[\da-z]|[^\w\x80-\uffff]/gi, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`),
  });
}
