import { askJson } from "./server.js";

/** The scans as the server last described them. A moment is a scan, or one frame of a video. */
export class Study {
  description = { scans: [], maps: [] };
  moments = [];
  #known = "";

  /** Resolves to whether any map has changed. */
  async refresh() {
    this.description = await askJson("study");
    const { scans, interval_s: interval } = this.description;
    const known = JSON.stringify(scans);
    if (known === this.#known) return false;
    this.#known = known;
    this.moments = scans.flatMap((scan) => {
      const isVideo = scan.frames > 1;
      const length = isVideo
        ? Math.floor(scan.lines_present / scan.lines)
        : Math.min(scan.lines_present, 1);
      return Array.from({ length }, (_, frame) => ({
        query: { scan: scan.edition, frame },
        name: isVideo ? `${scan.name}, frame ${frame}` : scan.name,
        seconds: scan.seconds === null ? null : scan.seconds + frame * interval,
        pixels: scan.pixels,
        lines: scan.lines,
        linesPresent: isVideo ? scan.lines : scan.lines_present,
      }));
    });
    return true;
  }
}

/** It differs whenever a moment's maps do. */
export const keyOf = ({ query, linesPresent }) => `${query.scan} ${query.frame} ${linesPresent}`;

export function captionOf({ name, seconds }) {
  return seconds === null ? name : `${name}, at ${Number(seconds.toFixed(3))} s`;
}
