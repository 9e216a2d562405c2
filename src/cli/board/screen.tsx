import { Box, Text, useCursor } from 'ink';
import type { ReactElement } from 'react';
import type { Frame, Row } from '../terminal/layout.ts';
import { paint } from '../terminal/output.ts';

/** Draws a frame over the whole terminal. Where there is too little room, the body gives way to the footer. */
export function Screen({ width, height, body, footer, cursorColumn }: Frame): ReactElement {
  // Ink counts up from a row below the output, which a full screen lacks, so the last row is `height`.
  useCursor().setCursorPosition(cursorColumn === undefined ? undefined : { x: cursorColumn, y: height });
  return (
    <Box flexDirection="column" width={width} height={height} overflow="hidden">
      <Box flexDirection="column" flexGrow={1} flexBasis={0} overflow="hidden">
        <Rows rows={body} />
      </Box>
      <Rows rows={footer.slice(-height)} />
    </Box>
  );
}

function Rows({ rows }: { rows: Row[] }): ReactElement[] {
  return rows.map((row, position) => (
    <Box key={position} height={1} flexShrink={0}>
      {typeof row === 'string' ? <Line text={row} /> : 'title' in row ? <Heading {...row} /> : <Ends {...row} />}
    </Box>
  ));
}

function Line({ text }: { text: string }): ReactElement {
  return <Text wrap="truncate">{text.replaceAll('\t', '    ')}</Text>;
}

function Ends({ left, right }: { left: string; right: string }): ReactElement {
  return (
    <>
      <Box flexGrow={1} flexBasis={0} marginRight={right === '' ? 0 : 2} overflow="hidden">
        <Line text={left} />
      </Box>
      <Line text={right} />
    </>
  );
}

function Heading({ title, remark }: { title: string; remark: string }): ReactElement {
  return (
    <>
      <Line text={`${paint.dim('─')} ${paint.bold(title)} `} />
      <Box
        flexGrow={1}
        borderStyle="single"
        borderDimColor={paint.isColorSupported}
        borderBottom={false}
        borderLeft={false}
        borderRight={false}
      />
      {remark !== '' && <Line text={paint.dim(` ${remark} ─`)} />}
    </>
  );
}
