import { Button, type ButtonProps, FileButton } from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import { useRef, useState } from "react";
import { notifyError } from "../notify";
import { upload } from "../store";

/** Copies a file from the user's computer into the project, and gives its path there. */
export function UploadButton({
  onUploaded,
  ...look
}: ButtonProps & { onUploaded: (path: string) => void }) {
  const [isSending, setSending] = useState(false);
  const reset = useRef<() => void>(null);
  // Other settings may change while a large file is on its way.
  const latest = useRef(onUploaded);
  latest.current = onUploaded;
  const send = async (file: File | null) => {
    if (!file) return;
    setSending(true);
    await upload(file).then((path) => latest.current(path), notifyError);
    setSending(false);
    reset.current?.();
  };
  return (
    <FileButton onChange={send} resetRef={reset} inputProps={{ "aria-label": "File to upload" }}>
      {(props) => (
        <Button
          variant="subtle"
          size="compact-xs"
          leftSection={<IconUpload size={13} />}
          loading={isSending}
          {...look}
          {...props}
        >
          Upload
        </Button>
      )}
    </FileButton>
  );
}
