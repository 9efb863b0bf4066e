// What a reader of the open page would notice: sideways scrolling, and text that is hard to see.
(() => {
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const behind = (element) => {
    if (!element) return channels(getComputedStyle(document.body).backgroundColor);
    const [red, green, blue, alpha = 1] = channels(getComputedStyle(element).backgroundColor);
    const under = behind(element.parentElement);
    return [red, green, blue].map((own, at) => own * alpha + under[at] * (1 - alpha));
  };
  const luminance = (colour) => {
    const [red, green, blue] = colour.map((value) => {
      const share = value / 255;
      return share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4;
    });
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const contrast = (element) => {
    const both = [channels(getComputedStyle(element).color), behind(element)].map(luminance);
    return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
  };
  const holdsText = (element) =>
    [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  const scrolls = (element) => element.scrollWidth > element.clientWidth + 1;
  const boxes = [...document.querySelectorAll("html, .scroll, pre, .heat td")];
  const texts = [...document.querySelectorAll("body *")].filter(holdsText);
  return {
    overflowing: boxes.filter(scrolls).map((element) => element.outerHTML.slice(0, 120)),
    contrast: Math.min(...texts.map(contrast)),
    isDark: luminance(behind(null)) < 0.5,
  };
})();
