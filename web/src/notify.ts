import { notifications } from "@mantine/notifications";
import { messageOf } from "./words";

const closeButtonProps = { "aria-label": "Dismiss" };

export function notify(message: string, title?: string) {
  notifications.show({ id: message, title, message, closeButtonProps });
}

export function notifyError(error: unknown) {
  const message = messageOf(error);
  notifications.show({ id: message, message, color: "red", autoClose: 8000, closeButtonProps });
}
