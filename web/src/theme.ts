import { type CSSVariablesResolver, createTheme } from "@mantine/core";

const compact = { defaultProps: { size: "xs" } };
const sans = '"Inter Variable", system-ui, -apple-system, "Segoe UI", sans-serif';

export const theme = createTheme({
  fontFamily: sans,
  fontFamilyMonospace: 'ui-monospace, "SF Mono", "Cascadia Mono", Menlo, Consolas, monospace',
  fontSizes: { xs: "12.5px", sm: "13px", md: "14px", lg: "16px", xl: "20px" },
  headings: { fontFamily: sans, fontWeight: "600" },
  primaryColor: "indigo",
  primaryShade: 7,
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  colors: {
    dark: [
      "#e4e6eb",
      "#c3c7d0",
      "#a7adba",
      "#6d7380",
      "#383c46",
      "#2e313a",
      "#24272e",
      "#1b1d23",
      "#15171b",
      "#101114",
    ],
  },
  components: {
    Autocomplete: compact,
    Button: compact,
    Checkbox: compact,
    MultiSelect: compact,
    NativeSelect: compact,
    NumberInput: compact,
    Radio: compact,
    SegmentedControl: compact,
    Select: compact,
    Switch: compact,
    TagsInput: compact,
    Textarea: compact,
    TextInput: compact,
    ActionIcon: { defaultProps: { variant: "subtle", color: "gray" } },
    Menu: { defaultProps: { shadow: "md", withInitialFocusPlaceholder: false } },
    Popover: { defaultProps: { shadow: "md" } },
    Modal: {
      defaultProps: {
        radius: "md",
        closeButtonProps: { "aria-label": "Close" },
        overlayProps: { backgroundOpacity: 0.35 },
        transitionProps: { duration: 100 },
      },
      styles: { title: { fontWeight: 600, fontSize: 15 } },
    },
    Tooltip: { defaultProps: { openDelay: 400, fz: "xs" } },
  },
});

/** Mantine's own greys and reds are too faint for small text. */
export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    "--mantine-color-text": "#1c2029",
    "--mantine-color-dimmed": "#5f6776",
    "--mantine-color-placeholder": "#6f7785",
    "--mantine-color-error": "#c92a2a",
    "--mantine-color-default-border": "#d5d9e0",
  },
  dark: { "--mantine-color-placeholder": "#8d93a0", "--mantine-color-error": "#ff8787" },
});
