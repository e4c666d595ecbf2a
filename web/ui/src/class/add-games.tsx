// The three ways in which a student's games reach the server: a file, this browser's games, or an account.

import type { Schemas } from "../schema";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ask, request } from "../api";
import { useAction } from "../hooks";
import { said, t } from "../text";
import { Card, Field, FileButton, Form, Trouble } from "../widgets";
import { BrowsersGames, finishedGames } from "./browsers-games";
import { routeFor } from "./games";

type Added = Schemas["AddedGames"];

interface Props {
  /** The teacher's choice; empty for the visitor's own. */
  student: string;
  account: string | null;
  allowsAccounts: boolean;
  isFetching: boolean;
  onAdd: () => void;
}

export function AddGames({ student, account, allowsAccounts, isFetching, onAdd }: Props): VNode {
  const [player, setPlayer] = useState("");
  const [added, setAdded] = useState<Added[]>();
  const [isPicking, setPicking] = useState(false);
  const { run, error } = useAction();
  const fault = added?.flatMap(({ fault_sentences }) => fault_sentences ?? [])[0];
  const total = (count: "added" | "known" | "others"): number =>
    added?.reduce((sum, part) => sum + part[count], 0) ?? 0;
  const send = async (files: [Record<string, string>, Blob][]): Promise<void> => {
    setAdded(undefined);
    const parts: Added[] = [];
    for (const [whose, file] of files) parts.push(await ask("POST", routeFor(student, "games", whose), file));
    setAdded(parts);
    onAdd();
  };
  const fetchGames = ({ service = "", user = "" }: Record<string, string>): void =>
    run(async () => {
      const name = `${service}:@${user.trim().replace(/^@/, "")}`;
      await request("PUT", routeFor(student, "account"), { account: name });
      onAdd();
    });
  const [service, user] = account?.split(":@") ?? [];
  return (
    <Card title={t("addGames")}>
      <div class="row bottom">
        <Field label="nameInGames">
          <input
            value={player}
            placeholder={t("optional")}
            onInput={({ currentTarget }) => setPlayer(currentTarget.value)}
          />
        </Field>
        <FileButton label="sendFile" onFile={(file) => run(() => send([[{ player }, file]]))} />
        {!student && !isPicking && finishedGames().length > 0 && (
          <button onClick={() => setPicking(true)}>{t("sendBrowsersGames")}</button>
        )}
      </div>
      {isPicking && (
        <BrowsersGames
          onSend={(files) => send(files.map(([side, file]) => [{ side }, file]))}
          onClose={() => setPicking(false)}
        />
      )}
      {allowsAccounts ? (
        <Form class="row bottom" onSubmit={fetchGames}>
          <Field label="service">
            <select name="service">
              <option value="lichess">Lichess</option>
              <option value="chesscom" selected={service === "chesscom" || undefined}>
                Chess.com
              </option>
            </select>
          </Field>
          <Field label="userName">
            <input name="user" required defaultValue={user} autocomplete="off" autocapitalize="off" />
          </Field>
          <button disabled={isFetching}>{t(isFetching ? "fetching" : "fetchGames")}</button>
        </Form>
      ) : (
        <small>{t("problem.accounts_off")}</small>
      )}
      {added && (
        <p role="status">
          {t("gamesAdded", { added: total("added"), known: total("known"), others: total("others") })}{" "}
          {added[0]?.player && t("takenAs", { name: added[0].player })}
        </p>
      )}
      <Trouble error={error ?? (fault && `${t("import.leftOut")} ${said(fault)}`)} />
    </Card>
  );
}
